// Stores 21 + 21. The last 18 instructions assemble to the words that upstream's LLVM gives for its
// load, add and store test.
C.BSTART.STD FALL
  addi zero, 0x40, ->sp
BSTART.TLOAD U32
  C.B.DIMI 1, ->lb0
  C.B.DIMI 1, ->lb1
  C.B.DIMI 1, ->lb2
  B.IOR [sp]
  B.IOT mask=1111, last, ->t<2KB>
BSTART.TADD U32
  C.B.DIMI 1, ->lb0
  C.B.DIMI 1, ->lb1
  C.B.DIMI 1, ->lb2
  B.IOT t#1, t#1, mask=1111, last, ->t<2KB>
BSTART.TSTORE U32
  C.B.DIMI 1, ->lb0
  C.B.DIMI 1, ->lb1
  C.B.DIMI 1, ->lb2
  B.IOR [sp]
  B.IOT t#1, mask=1111, last
C.BSTOP

.data
.org 0x40
.word 21
