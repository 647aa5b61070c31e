tilecosim_pkg.sv
tilecosim_if_pkg.sv
tilecosim_if.sv
tilecosim_checker.sv
