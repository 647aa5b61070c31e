// Y = softmax(X) along each row of a 64x50 row-major FP32 matrix, for pto-0.58.3.
//
// It works on 16 rows at a time, in tiles of 64 physical columns. Each row's maximum is subtracted
// before exp, so that nothing overflows.

        .set X, 0x100000
        .set Y, 0x110000
        .set ROWS, 16
        .set COLS, 50
        .set STRIDE, COLS * 4

        C.BSTART.STD
        li X, ->a0
        li Y, ->a1
        li STRIDE, ->s0
        li ROWS * STRIDE, ->s1
        li X + 64 * STRIDE, ->s2

strip:
        BSTART.TLOAD FP32
        C.B.DIMI COLS, ->lb0
        C.B.DIMI ROWS, ->lb1
        C.B.DIMI 64, ->lb2
        B.IOR [a0, s0]
        B.IOT mask=1000, last, ->t<4KB>                 // x

        BSTART.SFU TROWMAX, FP32
        C.B.DIMI COLS, ->lb0
        C.B.DIMI ROWS, ->lb1
        C.B.DIMI 64, ->lb2
        B.IOT t#1, mask=1000, last, ->u<128B>           // m

        BSTART.SFU TROWEXPANDEXPDIF, FP32
        C.B.DIMI COLS, ->lb0
        C.B.DIMI ROWS, ->lb1
        C.B.DIMI 64, ->lb2
        B.IOT t#1, u#1, mask=1000, last, ->t<4KB>       // e = exp(x - m)

        BSTART.SFU TROWSUM, FP32
        C.B.DIMI COLS, ->lb0
        C.B.DIMI ROWS, ->lb1
        C.B.DIMI 64, ->lb2
        B.IOT t#1, mask=1000, last, ->u<128B>           // s

        BSTART.SFU TROWEXPANDDIV, FP32
        C.B.DIMI COLS, ->lb0
        C.B.DIMI ROWS, ->lb1
        C.B.DIMI 64, ->lb2
        B.IOT t#1, u#1, mask=1000, last, ->t<4KB>       // e / s

        BSTART.TSTORE FP32
        C.B.DIMI COLS, ->lb0
        C.B.DIMI ROWS, ->lb1
        C.B.DIMI 64, ->lb2
        B.IOR [a1, s0]
        B.IOT t#1, mask=1000, last

        BSTART.STD COND, strip
        add a0, s1, ->a0
        add a1, s1, ->a1
        setc.ne a0, s2
        BSTOP
