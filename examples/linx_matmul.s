// C = (A x B / 64) x B for 64x64 row-major matrices, for linx-0.56. A and B are FP16, and C is FP32.
//
// The first product never goes through memory: ACCCVT scales it, rounds it to FP16 and, with
// .canon, leaves it in the fractals of a left operand. Each row's maximum is stored after C.

        .set A, 0x100000
        .set B, 0x110000
        .set C, 0x120000
        .set MAXIMA, C + 64 * 64 * 4

        C.BSTART.STD
        li A, ->a0
        li B, ->a1
        li C, ->a2
        li MAXIMA, ->a3
        li 0x3c800000, ->a4             // 1/64 in FP32

        BSTART.TMA TLOAD, FP16
        B.DATR ND2NZ.normal, Null
        C.B.DIMI 64, ->lb0
        C.B.DIMI 64, ->lb1
        B.IOR [a0],[]
        B.IOT [], last ->t<8KB>

        BSTART.TMA TLOAD, FP16
        B.DATR ND2ZN.normal, Null
        C.B.DIMI 64, ->lb0
        C.B.DIMI 64, ->lb1
        B.IOR [a1],[]
        B.IOT [], last ->u<8KB>

        BSTART.CUBE TMATMUL, FP16
        C.B.DIMI 64, ->lb0              // M
        C.B.DIMI 64, ->lb1              // N
        C.B.DIMI 64, ->lb2              // K
        B.IOT [t#1, u#1.reuse], last ->acc<16KB>

        BSTART.CUBE ACCCVT, FP32
        B.DATR NORM.canon, FP16, Null
        C.B.DIMI 64, ->lb0              // rows
        C.B.DIMI 64, ->lb1              // columns
        B.IOR [a4],[]
        B.IOT [], last ->t<8KB>

        BSTART.CUBE TMATMUL, FP16
        C.B.DIMI 64, ->lb0
        C.B.DIMI 64, ->lb1
        C.B.DIMI 64, ->lb2
        B.IOT [t#1, u#1], last ->acc<16KB>

        BSTART.CUBE ACCCVT, FP32
        B.DATR NZ2ND.normal, FP32, Null
        C.B.DIMI 64, ->lb0
        C.B.DIMI 64, ->lb1
        B.IOT [] ->t<16KB>
        B.IOT [], last ->m<256B>

        BSTART.TMA TSTORE, FP32
        C.B.DIMI 64, ->lb0
        C.B.DIMI 64, ->lb1
        B.IOR [a2],[]
        B.IOT [t#1], last

        BSTART.TMA TSTORE, FP32
        C.B.DIMI 64, ->lb0
        B.IOR [a3],[]
        B.IOT [m#1], last
        BSTOP
