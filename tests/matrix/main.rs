//! Matrix products, their post-processing, and layouts.

mod acccvt;
mod adder;
mod bench;
mod examples;
mod fixed_point;
mod layouts;
mod linx;
mod oracle;
mod product;
mod pto;
mod sums;
