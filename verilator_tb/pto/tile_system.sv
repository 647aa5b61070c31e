// The sample tile unit with a clock, a memory and random stalls. It knows nothing of tilecosim.
//
//   +program=FILE  a $readmemh image, a byte a word
//   +pc=HEX        where to start; the program ends at the first byte after it that FILE leaves out
//   +seed=N        chooses the stalls and the test data
//   +bug=NAME      turns on a planted bug
//   +laps=N        runs the program N times, with a reset in between
//   +reset_at=N    also resets the unit in cycle N, whatever it is doing
module tile_system
  import sample_pkg::*;
  import tile_pkg::*;
(
  output logic done_o
);

  // In the order of bug_e.
  localparam string BugNames = {
    "none ties-away no-saturation flush-subnormals lost-flag swapped-lanes pad-ignored ",
    "short-store stray-store stale-source hang"
  };

  int unsigned seed = number_plusarg("seed", 1);
  string program_file = text_plusarg("program", "");
  bytes_t data = test_data(seed);
  bug_e bug = bug_e'(planted_bug(BugNames));

  logic        clk, rst_n;
  logic [2:0]  stalls;
  logic [63:0] boot_pc, end_pc, pc;
  logic [31:0] word;
  request_t    request;
  line_t       load_data;
  logic        unsupported, lap_done;
  retire_t     unused_retire;
  flags_t      unused_status;

  sample_clock #(.Stalls(3)) u_clock (
    .seed_i    (seed),
    .lap_done_i(lap_done),
    .clk_o     (clk),
    .rst_no    (rst_n),
    .stalls_o  (stalls),
    .done_o
  );

  tile_unit u_dut (
    .clk_i        (clk),
    .rst_ni       (rst_n),
    .bug_i        (bug),
    .boot_pc_i    (boot_pc),
    .end_pc_i     (end_pc),
    .stall_i      (stalls[0]),
    .pc_o         (pc),
    .word_valid_i (!stalls[1]),
    .word_i       (word),
    .request_o    (request),
    .grant_i      (!stalls[2]),
    .load_data_i  (load_data),
    .retire_o     (unused_retire),
    .status_o     (unused_status),
    .done_o       (lap_done),
    .unsupported_o(unsupported)
  );

  sample_memory #(.Width(LineBytes)) u_memory (
    .clk_i    (clk),
    .valid_i  (request.valid),
    .write_i  (request.write),
    .address_i(request.address),
    .data_i   (request.data),
    .strobe_i (request.strobe),
    .grant_i  (!stalls[2]),
    .data_o   (load_data)
  );

  // The program. The ninth bit marks a byte that the file leaves out.
  logic [8:0] image[MemoryBytes];

  for (genvar i = 0; i < 4; i++) begin : gen_fetch
    assign word[8*i+:8] = image[address_t'(pc+i)][7:0];
  end

  initial begin
    foreach (image[i]) image[i] = 'h100;
    $readmemh(program_file, image);
    u_memory.fill(data);
    foreach (image[i]) if (!image[i][8]) u_memory.bytes[i] = image[i][7:0];

    if (!$value$plusargs("pc=%h", boot_pc)) boot_pc = 'h10000;
    end_pc = boot_pc;
    while (end_pc < 64'(MemoryBytes) && !image[address_t'(end_pc)][8]) end_pc++;
    if (end_pc == boot_pc) $fatal(1, "+program=%s has nothing at pc 0x%0h", program_file, boot_pc);
  end

  // verilator lint_off SYNCASYNCNET
  always @(posedge clk) begin
    if (rst_n && unsupported) begin
      $fatal(1, "the sample unit cannot run 0x%h at pc 0x%0h, or the block that it ends", word, pc);
    end
  end
  // verilator lint_on SYNCASYNCNET

endmodule
