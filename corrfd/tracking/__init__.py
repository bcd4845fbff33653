"""Following faces and other targets through a video with online MOSSE filters.

`tracker` and `face_tracker` are the public classes, and `results` has what they return. Below them:

- `filter` is the correlation filter, which knows nothing of time or identity.
- `target` follows one drawn box with it.
- `faces` joins the detector's faces into tracks.
- `motion`, `life_cycle`, `clock` and `packing` serve both kinds of track.
- `parameters` has every tuned number.
"""
