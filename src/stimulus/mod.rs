//! Seeded programs aimed at numeric corners, and the coverage that they reach.
