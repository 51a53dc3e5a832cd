//! Lets a run call the program's functions. Every update is made on the thread that started the run.

use std::cell::Cell;

use napi::Env;
use napi::bindgen_prelude::{FromNapiValue, FunctionRef};

thread_local! {
    /// An `Env` may not leave its thread, so a function that must be `Send` finds it here.
    static ENV: Cell<Option<Env>> = const { Cell::new(None) };
}

/// A JavaScript function of one text, as a Rust one.
pub(crate) fn of<T: FromNapiValue>(
    env: Env,
    function: FunctionRef<String, T>,
) -> impl Fn(String) -> napi::Result<T> + Send + Sync {
    ENV.set(Some(env));
    move |text| {
        let env = ENV.get().ok_or_else(|| crate::mistake("it was called from another thread"))?;
        function.borrow_back(&env)?.call(text)
    }
}
