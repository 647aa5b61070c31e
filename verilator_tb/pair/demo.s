// Both PEs run this. Each starts with its own source in a0, its own results in a1 and the other's
// number in a2. a3 is a mailbox. The DMA engine keeps overwriting the mailbox and both sources.
.rept 8
        C.BSTART.STD FALL
        lwi [a3, 0], ->a4
        .inst 0xfe0303fb       // popcount a4, ->a5: the sample's own instruction
        swi a5, [a3, 4]         // both PEs store here
        lwi [a3, 0], ->a4
        lwi [a3, 4], ->a6
        addi a6, 1, ->a6
        C.BSTOP

        BSTART.TLOAD S32
        C.B.DIMI 16, ->lb0
        B.IOR [a0]
        B.IOT mask=1111, last, ->t<128B>
        BSTOP

        BSTART.GMOV S32
        B.IOR [a2]
        B.IOT t#1, mask=1111, last, ->t<128B>
        BSTOP

        BSTART.TSTORE S32
        B.IOR [a1]
        B.IOT t#1, mask=1111, last
        BSTOP
.endr
