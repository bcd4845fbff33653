"""The machinery under corrfd's hot loops. No other package touches the insides of Numba or LLVM.

- `jit` compiles a function with Numba, and caches it on disk.
- `simd` gives compiled functions explicit vectors, and `products` the processor's fastest 8-bit product.
- `convolution` is one layer of an 8-bit convolutional net. `network` runs such a net on many small patches,
  and `dense_network` runs one over a whole picture.

corrfd runs its own nets because they are tiny, so that a general runtime spends most of its time around the
arithmetic. The verifier's nets measured 2 to 3.6 times as fast here as under ONNX Runtime.
"""
