//! Accounts that are kept by name, above any run: a key's day, and the book of a pool of runs.
//!
//! Unlike a snapshot these are no cache: later releases must read them.

use checkrein_core::{Account, Amounts, Book, Hold, Moment, Money, Page};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::id::Name;
use crate::{Error, Ledger, snapshot};

const FORMAT: u64 = 1;

impl Ledger {
    /// Changes the account called `name`, while no other thread or process does. It starts empty, and is no run.
    ///
    /// Only its money is kept, and the ids of its holds must be numbers in hexadecimal.
    pub fn account<T>(&self, name: &str, change: impl FnOnce(&mut Account) -> T) -> Result<T, Error> {
        self.change("account", &[name], |all| all.first_mut().map(change))?.ok_or_else(|| self.unreachable())
    }

    /// Changes the books with these different `names` at once, likewise.
    pub fn books<T>(&self, names: &[impl AsRef<str>], change: impl FnOnce(&mut [Book]) -> T) -> Result<T, Error> {
        self.change("book", names, change)
    }

    fn change<B: Balance, T>(
        &self,
        kind: &str,
        names: &[impl AsRef<str>],
        change: impl FnOnce(&mut [B]) -> T,
    ) -> Result<T, Error> {
        // No session has such a name.
        let hashed = |name: &str| Name::of([kind, "\0", name].concat());
        let mut texts: Vec<_> = names.iter().map(AsRef::as_ref).collect();
        let names: Vec<_> = texts.iter().copied().map(hashed).collect();
        // All who want several lock them in one order. The busiest book, `all`, comes first, since one who held another
        // through its queue would make each of those behind wait through that queue in turn.
        texts.sort_unstable();
        let sorted: Vec<_> = texts.into_iter().map(hashed).collect();
        let place = |name: &Name| sorted.iter().position(|known| known == name).unwrap_or_default();
        let (mut change, mut answer) = (Some(change), None);
        self.store()?.revise(&sorted, &mut |saved| {
            let read = |name| saved.get(place(name)).and_then(|bytes| B::decode(bytes)).ok_or(*name);
            let mut balances = names.iter().map(read).collect::<Result<Vec<_>, _>>()?;
            answer = change.take().map(|change| change(&mut balances));
            for (name, balance) in names.iter().zip(balances) {
                saved.get_mut(place(name)).into_iter().for_each(|bytes| *bytes = balance.encode());
            }
            Ok(())
        })?;
        answer.ok_or_else(|| self.unreachable())
    }

    fn unreachable(&self) -> Error {
        Error::Unreachable(self.to_string())
    }
}

/// What is kept under a name.
trait Balance: Sized {
    type Stored: Default + Serialize + DeserializeOwned;

    fn stored(&self) -> Self::Stored;

    fn from_stored(stored: Self::Stored) -> Self;

    fn encode(&self) -> Vec<u8> {
        snapshot::seal(&self.stored(), FORMAT, 256)
    }

    fn decode(bytes: &[u8]) -> Option<Self> {
        let stored = snapshot::unseal(bytes, FORMAT).and_then(|body| postcard::from_bytes(body).ok());
        stored.or_else(|| bytes.is_empty().then(Self::Stored::default)).map(Self::from_stored)
    }
}

impl Balance for Account {
    /// The money spent, and each hold's id, money and end.
    type Stored = (u64, Vec<(u64, u64, u64)>);

    fn stored(&self) -> Self::Stored {
        let stored = |hold: &Hold| (u64::from_str_radix(&hold.id, 16).unwrap_or(0), hold.cost.0, hold.until.0);
        (self.spent.cost.0, self.holds.iter().map(stored).collect())
    }

    fn from_stored((spent, holds): Self::Stored) -> Self {
        let hold = |(id, cost, until)| Hold {
            id: format!("{id:x}"),
            cost: Money(cost),
            until: Moment(until),
            ..Hold::default()
        };
        let spent = Amounts { cost: Money(spent), ..Amounts::default() };
        Self { spent, holds: holds.into_iter().map(hold).collect() }
    }
}

/// Steps, tokens, money and runs.
type Totals = [u64; 4];

impl Balance for Book {
    /// The totals; each period's end and the totals before it; each hold's id, step, tokens, money and end.
    type Stored = (Totals, [(u64, Totals); 3], Vec<(String, bool, u64, u64, u64)>);

    fn stored(&self) -> Self::Stored {
        let totals = |spent: &Amounts, runs| [spent.steps, spent.tokens, spent.cost.0, runs];
        let hold = |hold: &Hold| (hold.id.clone(), hold.is_turn, hold.tokens, hold.cost.0, hold.until.0);
        let pages = self.pages.map(|page| (page.ends.0, totals(&page.spent, page.runs)));
        (totals(&self.account.spent, self.runs), pages, self.account.holds.iter().map(hold).collect())
    }

    fn from_stored((totals, pages, holds): Self::Stored) -> Self {
        let page = |(ends, [steps, tokens, cost, runs]): (u64, Totals)| Page {
            ends: Moment(ends),
            spent: Amounts { steps, tokens, cost: Money(cost), ..Amounts::default() },
            runs,
        };
        let hold =
            |(id, is_turn, tokens, cost, until)| Hold { id, is_turn, tokens, cost: Money(cost), until: Moment(until) };
        let Page { spent, runs, .. } = page((0, totals));
        Self { account: Account { spent, holds: holds.into_iter().map(hold).collect() }, runs, pages: pages.map(page) }
    }
}
