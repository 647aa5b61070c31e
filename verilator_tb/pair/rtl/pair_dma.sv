// Overwrites a random word of the PEs' sources, or their mailbox, whenever it is started.
module pair_dma
  import pair_pkg::*;
(
  input  logic        clk_i,
  input  logic        rst_ni,
  input  logic [31:0] seed_i,
  input  logic [63:0] base_i,
  input  logic        start_i,
  output access_t     access_o
);

  localparam logic [5:0] MailboxWord = 32;

  logic [31:0] random_q;
  logic [5:0]  word;

  assign word     = random_q[31] ? MailboxWord : 6'(random_q[30:26]);
  assign access_o = '{valid: start_i, write: 1'b1, address: base_i + 4 * 64'(word), data: random_q};

  always_ff @(posedge clk_i or negedge rst_ni) begin
    if (!rst_ni) random_q <= seed_i;
    else random_q <= random_q * 32'd1664525 + 32'd1013904223;
  end

endmodule
