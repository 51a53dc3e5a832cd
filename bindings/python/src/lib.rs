//! `checkrein._native`: converts Python's values and forwards them to [`checkrein::Run`]. It decides nothing.
//!
//! Start at `agent`. The GIL is released for every update, since the ledger may block and a check may need it.

mod agent;
mod call;
mod error;
mod value;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        agent::{Agent, Stream},
        call::Call,
    };
}
