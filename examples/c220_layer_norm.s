// A layer norm that quantises its result, from global memory to global memory, for c220:
//
//   y = (x - mean(x)) / sqrt(variance(x) + 1e-5) * gamma + beta
//   q = y * scale, rounded and clamped to s8
//
//   X0  the address of x: rows of 128 f16 values, end to end
//   X1  the address of q: rows of 128 s8 values
//   X2  the number of rows, which is at least 1
//   X3  the address of gamma, and after it beta: 128 f16 values each
//   X4  the scale, as an f16

        MOV CTRL, #0x0100000000000000   // counter mode: every vector has 128 elements
        MOVEMASK MASK0, #128

        MOV X10, #0                     // the row, as f32
        MOV X11, #0x100                 // the row as it arrives, in the upper half of that
        MOV X12, #0x200                 // f32 scratch
        MOV X13, #0x400                 // gamma
        MOV X14, #0x500                 // beta
        MOV X15, #0x600                 // beta, as f32
        MOV X16, #0x800                 // the scale in every lane
        MOV X17, #0x900                 // what a sum leaves in the buffer, which nothing reads

        // Counter mode ignores the repeat count in these, except for VCOPY.
        MOV X20, #0x0100080800010001    // one source
        MOV X21, #0x0000040800010001    // one source, half as wide as the result
        MOV X22, #0x0000080400010001    // one source, twice as wide as the result
        MOV X23, #0x0000080808010101    // two sources
        MOV X24, #0x0000040408010101    // two sources, half as wide as the result
        MOV X25, #0x0000000800010001    // a reduction
        MOV X26, #0x00080010            // one burst of 8 blocks
        MOV X27, #0x00040010            // one burst of 4 blocks
        MOV X28, #0x00100010            // one burst of 16 blocks

        MOV_OUT_TO_UB [X13], [X3], X28
        VCONV.f162f32 [X15], [X14], X21, MASK
        MOVEV.f16 [X16], X4, X20, MASK

next:   MOV_OUT_TO_UB [X11], [X0], X26
        VCONV.f162f32 [X10], [X11], X21, MASK

        // Subtract the mean.
        VCADD.f32.acc [X17], [X10], X25, MASK
        MOV X5, ACC_VAL
        MUL.f32 X5, X5, #0xbc000000     // -1/128
        VADDS.f32 [X10], [X10], X5, X20, MASK

        // Divide by the standard deviation.
        VMUL.f32 [X12], [X10], [X10], X23, MASK
        VCADD.f32.acc [X17], [X12], X25, MASK
        MOV X5, ACC_VAL
        MUL.f32 X5, X5, #0x3c000000     // 1/128
        ADD.f32 X5, X5, #0x3727c5ac     // 1e-5
        SQRT.f32 X5, X5
        MOV X6, #0x3f800000             // 1
        DIV.f32 X5, X6, X5
        VMULS.f32 [X10], [X10], X5, X20, MASK

        // Multiply by gamma in f16, and add that to beta in f32.
        VCONV.f322f16 [X10], [X10], X22, MASK
        VCOPY.f32 [X12], [X15], X20, MASK
        VMLA.f162f32 [X12], [X10], [X13], X24, MASK

        // Quantise.
        VCONV.f322f16 [X12], [X12], X22, MASK
        VMULCONV.f162s8 [X12], [X12], [X16], X23, MASK
        MOV_UB_TO_OUT [X1], [X12], X27

        ADD.u64 X0, X0, #256
        ADD.u64 X1, X1, #128
        SUB.u64 X2, X2, #1
        CMP.NE.u64 X2, #0
        JUMPC next
        END
