// A program for the sample c220 unit. The bench puts f32 test data at 0x20000.
MOV X1, #0x20000
MOV X2, #0x0400080800010001   // four repeats, contiguous
MOV X3, #0x0400080400010001   // the same with a 16-bit result
MOV X4, #0
MOV CTRL, X4                  // saturate

// The five suffixes. NaN gives 0, and overflow and NaN show in STATUS.
MOV X0, #0x0
VCONV.f322s32.r [X0], [X1], X2, MASK
VCONV.f322s32.a [X0], [X1], X2, MASK
VCONV.f322s32.f [X0], [X1], X2, MASK
VCONV.f322s32.c [X0], [X1], X2, MASK
VCONV.f322s32.z [X0], [X1], X2, MASK

// Fields that fit, and fields that do not: STATUS keeps its bits and gains the pc.
MOV X5, #0x0123456789abcdef
INSERT X6, X5, #8, #15
INSERT X6, X5, #48, #15
INSERT X6, #0x0f, #60
INSERT X6, X5, #49, #15
MOV X7, STATUS
INSERT X6, #0x1f, #60

// f16, saturating and then keeping infinity and NaN.
MOV X0, #0x1000
MOV X1, #0x20400
VCONV.f322f16 [X0], [X1], X3, MASK
VCONV.f322f16.o [X0], [X1], X3, MASK
INSERT X4, #1, #48
MOV CTRL, X4
VCONV.f322f16.r [X0], [X1], X3, MASK
VCONV.f322f16.a [X0], [X1], X3, MASK
VCONV.f322f16.f [X0], [X1], X3, MASK
VCONV.f322f16.c [X0], [X1], X3, MASK
VCONV.f322f16.z [X0], [X1], X3, MASK
VCONV.f322f16.o [X0], [X1], X3, MASK

// Some lanes, with gaps between the blocks.
MOV X0, #0x2000
MOV X1, #0x20800
MOV X8, #0x00ff0f0f33335555
MOVEMASK MASK0, X8
MOV X9, #0x0301801000030002
VCONV.f322s32.r [X0], [X1], X9, MASK
VCONV.f322s16.a [X0], [X1], X9, MASK

// Integers wrap, and MASK counts the lanes.
INSERT X4, #0x09, #56
MOV CTRL, X4
MOV X8, #203
MOVEMASK MASK0, X8
VCONV.f322s32.z [X0], [X1], X2, MASK
VCONV.f322s16.r [X0], [X1], X3, MASK
MOV X7, STATUS
