// Loads 16 FP32 values and converts them to BF16.
C.BSTART.STD FALL
  lui 0x20, ->a0     // the address of the data
  addi zero, 64, ->a1
BSTOP

BSTART.TLOAD FP32
  C.B.DIMI 16, ->lb0
  C.B.DIMI 1, ->lb1
  B.IOR [a0, a1]
  B.IOT mask=1000, last, ->t<256B>
BSTOP

BSTART.TCVT FP32
  B.DATR BF16, RNE, Null  // what lies outside the row is left open
  C.B.DIMI 16, ->lb0
  C.B.DIMI 1, ->lb1
  B.IOT t#1, mask=1000, last, ->u<128B>
BSTOP

.data
.org 0x20000
.float 0.0, 1.0, -2.5, 3.14159, 0.1, 1e10, -1e-10, 255.0
.float 256.0, 257.0, 258.0, 259.0, -260.0, -261.0, 1000.0, -1001.0
