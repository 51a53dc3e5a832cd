//! Accounts that are kept by name, above any run: what a key has spent today, and what it has on hold.

use checkrein_core::{Account, Amounts, Hold, Moment, Money};

use crate::id::Name;
use crate::{Error, Ledger, snapshot};

const FORMAT: u64 = 1;

/// The money spent, and each hold's id, money and end. Unlike a snapshot this is no cache: later releases must read it.
type Stored = (u64, Vec<(u64, u64, u64)>);

impl Ledger {
    /// Changes the account called `name`, while no other thread or process does. It starts empty, and is no run.
    ///
    /// Only its money is kept, and the ids of its holds must be numbers in hexadecimal.
    pub fn account<T>(&self, name: &str, change: impl FnOnce(&mut Account) -> T) -> Result<T, Error> {
        let (mut change, mut answer) = (Some(change), None);
        // Its name is not that of any session.
        let name = Name::of(format!("account\0{name}"));
        self.store()?.account(name, &mut |account| answer = change.take().map(|change| change(account)))?;
        answer.ok_or_else(|| Error::Unreachable(self.to_string()))
    }
}

pub(crate) fn encode(account: &Account) -> Vec<u8> {
    let stored = |hold: &Hold| (u64::from_str_radix(&hold.id, 16).unwrap_or(0), hold.cost.0, hold.until.0);
    let stored: Stored = (account.spent.cost.0, account.holds.iter().map(stored).collect());
    snapshot::seal(&stored, FORMAT, 1000)
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Account, &'static str> {
    let stored = snapshot::unseal(bytes, FORMAT).and_then(|body| postcard::from_bytes::<Stored>(body).ok());
    let (spent, holds) = stored
        .or_else(|| bytes.is_empty().then(Stored::default))
        .ok_or("the balance is damaged; remove it to count from zero")?;
    let hold =
        |(id, cost, until)| Hold { id: format!("{id:x}"), cost: Money(cost), until: Moment(until), ..Hold::default() };
    let spent = Amounts { cost: Money(spent), ..Amounts::default() };
    Ok(Account { spent, holds: holds.into_iter().map(hold).collect() })
}
