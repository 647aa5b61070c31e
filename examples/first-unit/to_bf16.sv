// A toy unit that rounds FP32 to BF16, to nearest with ties to even. It has one bug.
module to_bf16 (
  input  logic [31:0] value,
  output logic [15:0] result,
  output logic [4:0]  flags    // NX, UF, OF, DZ and NV, from bit 4 down
);

  logic is_nan, inexact, goes_up, overflow, tiny;

  assign is_nan  = &value[30:23] && value[22:0] != 0;
  assign inexact = value[15:0] != 0;
  assign goes_up = value[15] && (value[14:0] != 0 || value[16]);

  assign result   = is_nan ? 16'h7fc0 : value[31:16] + 16'(goes_up);
  assign overflow = inexact && &result[14:7];
  assign tiny     = result[14:7] == 0;
  assign flags    = is_nan ? {4'b0, !value[22]} : {inexact, inexact && tiny, overflow, 2'b0};

endmodule
