//! Matrix products, their post-processing, and layouts.

mod layouts;
