// Two PEs that run one program, a DMA engine, and a memory that serves one of them a cycle.
// Plusargs: +program=FILE for $readmemh, +seed=N and +bug=NAME.
module pair_system
  import pair_pkg::*;
  import sample_pkg::*;
(
  output logic      clk_o,
  output logic      rst_no,
  output activity_t activity_o[2],
  // The access that memory serves in this cycle. Masters 0 and 1 are the PEs, and 2 is the engine.
  output access_t   access_o,
  output logic [1:0] master_o,
  output logic      done_o
);

  localparam logic [63:0] BootPc = 'h10000, Base = 64'(DataBase);
  localparam int ProgramBytes = 'h1000, Words = 128;

  int unsigned seed = number_plusarg("seed", 1);
  string       program_file = text_plusarg("program", "program.hex");
  bug_e        bug = bug_e'(planted_bug("none wrong-base stale-load bad-popcount"));

  // The ninth bit marks a byte that the file leaves out.
  logic [8:0]  image['h10000+ProgramBytes];
  logic [31:0] memory[Words];
  logic [63:0] end_pc, arguments[2][4];
  logic [6:0]  stalls;
  logic [1:0]  pes_done;
  access_t     accesses[3];
  peer_t       peers[2];

  sample_clock #(.Stalls(7)) u_clock (
    .seed_i    (seed),
    .lap_done_i(&pes_done),
    .clk_o,
    .rst_no,
    .stalls_o  (stalls),
    .done_o
  );

  for (genvar pe = 0; pe < 2; pe++) begin : g_pes
    logic [63:0] pc;
    logic [31:0] word;

    for (genvar i = 0; i < 4; i++) begin : g_fetch
      assign word[8*i+:8] = image[17'(pc+i)][7:0];
    end

    // a0 to a3: its source, its results, its peer and the mailbox.
    assign arguments[pe] = '{Base + 'h40 * pe, Base + 'h100 + 'h40 * pe, 64'(pe == 0), Base + 'h80};

    pair_pe #(.Number(pe == 1)) u_pe (
      .clk_i          (clk_o),
      .rst_ni         (rst_no),
      .bug_i          (bug),
      .boot_pc_i      (BootPc),
      .end_pc_i       (end_pc),
      .arguments_i    (arguments[pe]),
      .stall_i        (stalls[2*pe] || stalls[2*pe+1]),
      .coin_i         (stalls[6] || stalls[2*pe]),
      .pc_o           (pc),
      .word_i         (word),
      .access_o       (accesses[pe]),
      .grant_i        (master_o == pe),
      .load_data_i    (memory[access_o.address[8:2]]),
      .snoop_i        (access_o.valid && access_o.write),
      .snoop_is_dma_i (master_o == 2),
      .snoop_address_i(access_o.address),
      .peer_i         (peers[1-pe]),
      .peer_o         (peers[pe]),
      .activity_o     (activity_o[pe]),
      .done_o         (pes_done[pe])
    );
  end

  pair_dma u_dma (
    .clk_i   (clk_o),
    .rst_ni  (rst_no),
    .seed_i  (seed),
    .base_i  (Base),
    .start_i (stalls[4] && !(&pes_done)),
    .access_o(accesses[2])
  );

  assign master_o = accesses[2].valid ? 2 : 2'(accesses[1].valid && (stalls[5] || !accesses[0].valid));
  assign access_o = accesses[master_o];

  // verilator lint_off SYNCASYNCNET
  always @(posedge clk_o) begin
    if (rst_no && access_o.valid && access_o.write) memory[access_o.address[8:2]] <= access_o.data;
  end
  // verilator lint_on SYNCASYNCNET

  initial begin
    foreach (memory[i]) memory[i] = '0;
    foreach (image[i]) image[i] = 'h100;
    $readmemh(program_file, image);
    end_pc = BootPc;
    while (!image[17'(end_pc)][8]) end_pc++;
  end

endmodule
