//! Versioned JSON Lines for what a DUT reported.
