"""Elaborates SystemVerilog in slang, a strict IEEE 1800 front end. Takes slang's arguments."""

import shlex
import sys

from pyslang.driver import Driver


def main() -> int:
    driver = Driver()
    driver.addStandardArgs()
    ok = (
        driver.parseCommandLine(shlex.join(sys.argv))
        and driver.processOptions()
        and driver.parseAllSources()
        and driver.runFullCompilation(quiet=True)
    )
    return 0 if ok else 1


if __name__ == "__main__":
    sys.exit(main())
