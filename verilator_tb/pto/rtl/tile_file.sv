// The tile registers: lines with byte strobes, read without a clock.
module tile_file
  import tile_pkg::*;
#(
  parameter int unsigned Reads  = 3,
  parameter int unsigned Writes = 2
) (
  input  logic        clk_i,
  input  tile_t       read_tile_i[Reads],
  input  line_index_t read_line_i[Reads],
  output line_t       read_data_o[Reads],
  input  tile_write_t write_i[Writes]
);

  line_t lines_q[Tiles*TileLines];

  function automatic line_t written(line_t old, line_t data, strobe_t strobe);
    for (int i = 0; i < LineBytes; i++) written[8*i+:8] = strobe[i] ? data[8*i+:8] : old[8*i+:8];
  endfunction

  for (genvar port = 0; port < Reads; port++) begin : gen_read
    assign read_data_o[port] = lines_q[{read_tile_i[port], read_line_i[port]}];
  end

  always_ff @(posedge clk_i) begin
    for (int port = 0; port < Writes; port++) begin
      if (write_i[port].valid) begin
        lines_q[{write_i[port].tile, write_i[port].line}] <= written(
            lines_q[{write_i[port].tile, write_i[port].line}], write_i[port].data, write_i[port].strobe);
      end
    end
  end

endmodule
