// C = A x B for 64x64 row-major FP16 matrices, for pto-0.58.3.
//
// A product has at most 32 rows, so C is made in four 32x32 tiles. Each takes two steps along K.
// The sums stay in FP32, and B.FPATR rounds them to FP16 in the last step.

        .set A, 0x100000
        .set B, 0x110000
        .set C, 0x120000
        .set ROW, 128                   // bytes in a row of each matrix
        .set HALF_ROW, 64

        C.BSTART.STD
        li ROW, ->s0
        li 32 * ROW, ->s1               // from a tile to the one below it
        li 0, ->s2                      // the offset of this tile's first row
        li 0, ->s3                      // and of its first column

tile:   C.BSTART.STD
        li A, ->a0
        add a0, s2, ->a0                // A's rows, first half of K
        addi a0, HALF_ROW, ->a1         // second half
        li B, ->a2
        add a2, s3, ->a2                // B's columns, first half of K
        add a2, s1, ->a3                // second half
        li C, ->a4
        add a4, s2, ->a4
        add a4, s3, ->a4

        BSTART.TLOAD FP16
        B.DATR ND2M32, DTYPE_NONE, Zero
        C.B.DIMI 32, ->lb0
        C.B.DIMI 32, ->lb1
        B.IOR [a0, s0]
        B.IOT mask=1000, last, ->t<2KB>

        BSTART.TLOAD FP16
        B.DATR ND2N8, DTYPE_NONE, Zero
        C.B.DIMI 32, ->lb0
        C.B.DIMI 32, ->lb1
        B.IOR [a2, s0]
        B.IOT mask=1000, last, ->t<2KB>

        BSTART.TMATMUL FP16
        B.FPATR 0, 0, 0, 0, 0, 0, 0, 0, 0
        C.B.DIMI 32, ->lb0              // M
        C.B.DIMI 32, ->lb1              // N
        C.B.DIMI 32, ->lb2              // K
        B.IOT t#2, t#1, mask=1000, last, ->u<4KB>

        BSTART.TLOAD FP16
        B.DATR ND2M32, DTYPE_NONE, Zero
        C.B.DIMI 32, ->lb0
        C.B.DIMI 32, ->lb1
        B.IOR [a1, s0]
        B.IOT mask=1000, last, ->t<2KB>

        BSTART.TLOAD FP16
        B.DATR ND2N8, DTYPE_NONE, Zero
        C.B.DIMI 32, ->lb0
        C.B.DIMI 32, ->lb1
        B.IOR [a3, s0]
        B.IOT mask=1000, last, ->t<2KB>

        BSTART.TMATMUL.ACC FP16
        B.FPATR 1, 0, 0, 0, 0, 0, 0, 0, 0       // PreQuantMode 1: FP32 to FP16
        C.B.DIMI 32, ->lb0
        C.B.DIMI 32, ->lb1
        C.B.DIMI 32, ->lb2
        B.IOT u#1, t#2, mask=1000
        B.IOT t#1, mask=1000, last, ->u<2KB>

        BSTART.TSTORE FP16
        B.DATR M322ND, DTYPE_NONE, Zero
        C.B.DIMI 32, ->lb0
        C.B.DIMI 32, ->lb1
        B.IOR [a4, s0]
        B.IOT u#1, mask=1000, last

        BSTART.STD COND, tile           // the tile to the right
        xori s3, HALF_ROW, ->s3
        setc.ne s3, zero

        BSTART.STD COND, tile           // the row of tiles below
        xor s2, s1, ->s2
        setc.ne s2, zero
        BSTOP
