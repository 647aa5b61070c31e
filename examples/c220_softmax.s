// The softmax of each row of a matrix, from global memory to global memory, for c220.
//
//   X0  the input's address: rows of 60 f32 values, end to end
//   X1  the output's address
//   X2  the number of rows, which is at least 1
//
// It takes up to 8 rows at a time. In the buffer each row is one repeat, of which MASK enables 60
// lanes.

        MOV CTRL, #0
        MOVEMASK MASK0, #0x0fffffffffffffff
        MOVEMASK MASK1, #0

        MOV X10, #0                     // the rows
        MOV X11, #0x800                 // one value for each row
        MOV X12, #0x900                 // the same values, a block of each

        // The loop puts the number of rows into X20, X22, X24 and X25.
        MOV X20, #0x00f00000            // bursts of 240 bytes
        MOV X21, #0                     // with no gaps
        MOV X22, #0x0000000800010001    // a reduction of each repeat
        MOV X23, #0x0100000800000001    // a broadcast of 8 values
        MOV X24, #0x0000010808000101    // two sources, of which the second has one block a repeat
        MOV X25, #0x0000080800010001    // one source

next:   MIN.u64 X3, X2, #8
        INSERT X20, X3, #4, #11
        INSERT X22, X3, #56, #7
        INSERT X24, X3, #56, #7
        INSERT X25, X3, #56, #7
        MOV_OUT_TO_UB_ALIGN.f32 [X10], [X0], X20, X21

        // Subtract each row's maximum, so that no exponential overflows.
        VCMAX.f32.value [X11], [X10], X22, MASK
        VBRCB.f32 [X12], [X11], X23
        VSUB.f32 [X10], [X10], [X12], X24, MASK
        VEXP.f32 [X10], [X10], X25, MASK

        // Divide by each row's sum.
        VCADD.f32 [X11], [X10], X22, MASK
        VBRCB.f32 [X12], [X11], X23
        VDIV.f32 [X10], [X10], [X12], X24, MASK
        MOV_UB_TO_OUT_ALIGN.f32 [X1], [X10], X20, X21

        ADD.u64 X0, X0, #1920           // 8 rows of 240 bytes
        ADD.u64 X1, X1, #1920
        SUB.u64 X2, X2, X3
        CMP.NE.u64 X2, #0
        JUMPC next
        END
