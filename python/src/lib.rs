//! `tilecosim._native`: the library's calls with Python's types. The package's Python files give
//! them their public shape.

mod arguments;
mod arrays;
mod cosim;
mod errors;
mod product;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("VERSION", tilecosim::VERSION)?;
    module.add_class::<cosim::Cosim>()?;
    module.add_class::<arrays::Model>()?;
    errors::add_to(module)
}
