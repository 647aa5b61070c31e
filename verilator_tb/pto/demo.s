// A program for the sample PTO unit. The bench fills 0x20000 to 0x23fff with FP32 values that aim at
// ties, the overflow thresholds, subnormals, infinities and NaNs.
//
// lb0, lb1 and lb2 are the valid columns, the valid rows and the physical columns.
C.BSTART.STD FALL
  li 0x20000, ->a0  // three sources
  li 0x20400, ->a1
  li 0x20800, ->a2
  li 0x30000, ->a3  // the results
  li 64, ->a4       // the bytes from one row to the next
BSTOP

// Two tiles of 16 by 16. The newest is t#1.
BSTART.TLOAD FP32
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOR [a1, a4]
  B.IOT mask=1000, last, ->t<1KB>
BSTART.TLOAD FP32
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOR [a0, a4]
  B.IOT mask=1000, last, ->t<1KB>

// Each result type and each rounding mode. The store runs beside the conversions after it.
BSTART.TCVT FP32
  B.DATR FP16, RNE
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOT t#1, mask=1000, last, ->u<512B>
BSTART.TSTORE FP16
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOR [a3, a4]
  B.IOT u#1, mask=1000, last
BSTART.TCVT FP32
  B.DATR BF16, RTZ
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOT t#1, mask=1000, last, ->u<512B>
BSTART.TCVT FP32
  B.DATR E4M3, RDN
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOT t#1, mask=1000, last, ->u<256B>
BSTART.TCVT FP32
  B.DATR E5M2, RUP
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOT t#1, mask=1000, last, ->u<256B>
BSTART.TCVT FP32
  B.DATR S32, RNA
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOT t#1, mask=1000, last, ->u<1KB>
BSTART.TCVT FP32
  B.DATR FP16, RTO
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOT t#1, mask=1000, last, ->u<512B>
BSTART.TCVT FP32
  B.DATR S8, RHB
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOT t#1, mask=1000, last, ->u<256B>

// Saturation.
BSTART.TCVT FP32
  B.DATR FP16, RNE, sat
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOT t#1, mask=1000, last, ->u<512B>
BSTART.TCVT FP32
  B.DATR E4M3, RNE, sat
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOT t#1, mask=1000, last, ->u<256B>
BSTART.TCVT FP32
  B.DATR S8, RNE, sat
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOT t#1, mask=1000, last, ->u<256B>

// Integer sums, which wrap. The unit's tile registers now hold old data to show in the padding.
BSTART.TLOAD S32
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOR [a0, a4]
  B.IOT mask=1000, last, ->m<1KB>
.rept 15
BSTART.TADD S32
  C.B.DIMI 16, ->lb0
  C.B.DIMI 16, ->lb1
  B.IOT m#1, m#1, mask=1000, last, ->m<1KB>
.endr

// Partial tiles: 5 rows of 11. A store leaves out the padding, and Null padding is a don't-care.
BSTART.TLOAD FP32
  C.B.DIMI 11, ->lb0
  C.B.DIMI 5, ->lb1
  C.B.DIMI 16, ->lb2
  B.IOR [a2, a4]
  B.IOT mask=1000, last, ->m<1KB>
BSTART.TCVT FP32
  B.DATR BF16, Max, RNE
  C.B.DIMI 11, ->lb0
  C.B.DIMI 5, ->lb1
  C.B.DIMI 16, ->lb2
  B.IOT m#1, mask=1000, last, ->u<512B>
BSTART.TCVT FP32
  B.DATR E5M2, Zero, RNE
  C.B.DIMI 11, ->lb0
  C.B.DIMI 5, ->lb1
  C.B.DIMI 16, ->lb2
  B.IOT m#1, mask=1000, last, ->u<256B>
BSTART.TCVT FP32
  B.DATR S32, Min, RTZ
  C.B.DIMI 11, ->lb0
  C.B.DIMI 5, ->lb1
  C.B.DIMI 16, ->lb2
  B.IOT m#1, mask=1000, last, ->u<1KB>
BSTART.TCVT FP32
  B.DATR FP16, Null, RNE
  C.B.DIMI 11, ->lb0
  C.B.DIMI 5, ->lb1
  C.B.DIMI 16, ->lb2
  B.IOT m#1, mask=1000, last, ->u<512B>
BSTART.TSTORE FP16
  C.B.DIMI 11, ->lb0
  C.B.DIMI 5, ->lb1
  C.B.DIMI 16, ->lb2
  B.IOR [a3, a4]
  B.IOT u#1, mask=1000, last
BSTOP
