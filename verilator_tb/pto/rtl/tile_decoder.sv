// Decodes the PTO 0.58.3 forms that the sample unit implements.
module tile_decoder
  import round_pkg::*;
  import tile_pkg::*;
(
  input  logic [31:0] word_i,
  output decoded_t    decoded_o
);

  localparam logic [4:0] Registers = 5'd24;
  localparam logic [3:0] LargestSizeCode = 4'd6;

  logic supported;

  always_comb begin
    decoded_o = '{
      kind:        WordUnsupported,
      compressed:  !word_i[0],
      destination: word_i[11:7],
      source:      word_i[19:15],
      stride:      word_i[24:20],
      immediate:   64'(word_i[31:20]),
      dimension:   word_i[13:12],
      op:          OpLoad,
      data_type:   type_e'(word_i[31:27]),
      attributes:  '{
        result_type: type_e'(word_i[24:20]),
        pad:         pad_e'(word_i[28:27]),
        rounding:    round_e'(word_i[17:15]),
        saturate:    word_i[26]
      },
      tiles: '{left: word_i[25:20], right: word_i[31:26], hand: word_i[8:7], size_code: word_i[18:15]}
    };
    supported = 1'b1;

    unique casez (word_i)
      32'h????_0000, 32'h0000_0001: decoded_o.kind = WordStop;  // C.BSTOP, BSTOP
      32'h????_0800: decoded_o.kind = WordStartScalar;  // C.BSTART.STD FALL
      {5'b?, 27'h001_1181}: {decoded_o.kind, decoded_o.op} = {WordStartTile, OpLoad};
      {5'b?, 27'h011_1181}: {decoded_o.kind, decoded_o.op} = {WordStartTile, OpStore};
      {5'b?, 27'h001_9181}: {decoded_o.kind, decoded_o.op} = {WordStartTile, OpAdd};
      {5'b?, 27'h1b1_9181}: {decoded_o.kind, decoded_o.op} = {WordStartTile, OpConvert};
      // B.DATR, with no CMode, canon or Layout
      32'b000???0?_????00??_?0010000_00100011: decoded_o.kind = WordAttributes;
      32'b????????_????????_?0??????_?1000011: begin  // B.DIM
        decoded_o.kind      = WordDimension;
        decoded_o.immediate = 64'({word_i[11:7], word_i[31:20]});
        supported           = decoded_o.dimension != 2'd3 && decoded_o.source < Registers;
      end
      32'b????????_????????_????????_??111100: begin  // C.B.DIMI
        decoded_o.kind      = WordDimension;
        decoded_o.source    = '0;
        decoded_o.immediate = 64'(word_i[13:6]);
        decoded_o.dimension = word_i[15:14];
        supported           = decoded_o.dimension != 2'd3;
      end
      32'b0000000?_????????_?0000000_00010011: begin  // B.IOR base, stride
        decoded_o.kind      = WordPointers;
        decoded_o.immediate = '0;
        supported           = decoded_o.source < Registers && decoded_o.stride < Registers;
      end
      32'b????????_????1???_?1??????_?0010011: begin  // the last B.IOT, with some PE selected
        decoded_o.kind = WordTiles;
        supported      = word_i[11:9] != '0 && word_i[18:15] <= LargestSizeCode;
      end
      32'b????????_????????_?000????_?0010101: begin  // ADDI
        decoded_o.kind = WordScalar;
        supported      = decoded_o.source < Registers && decoded_o.destination < Registers;
      end
      32'b????????_????????_????????_?0010111: begin  // LUI
        decoded_o.kind      = WordScalar;
        decoded_o.source    = '0;
        decoded_o.immediate = {{32{word_i[31]}}, word_i[31:12], 12'b0};
        supported           = decoded_o.destination < Registers;
      end
      default: ;
    endcase

    if (!supported) decoded_o.kind = WordUnsupported;
  end

endmodule
