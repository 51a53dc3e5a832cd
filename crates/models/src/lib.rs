//! Model APIs as checkrein reads them: usage and prices.
