"""OpenCV's Haar cascade, for an interpreter that has opencv-contrib-python-headless.

Reads grey pictures from standard input, each as a line "rows columns min_face" and then its bytes. Answers
each with a line of JSON: boxes, their numbers of neighbours, and the CPU seconds that the search took.
"""

import json
import sys
import time

import cv2
import numpy as np

cv2.setNumThreads(1)
cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
while line := sys.stdin.buffer.readline():
    rows, columns, min_face = map(int, line.split())
    grey = np.frombuffer(sys.stdin.buffer.read(rows * columns), np.uint8).reshape(rows, columns)
    start = time.process_time()
    boxes, neighbours = cascade.detectMultiScale2(grey, 1.1, 1, minSize=(min_face, min_face))
    seconds = time.process_time() - start
    print(json.dumps([np.asarray(boxes).tolist(), np.ravel(neighbours).tolist(), seconds]), flush=True)
