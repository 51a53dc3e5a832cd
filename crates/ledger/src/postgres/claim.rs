//! One update of a session in PostgreSQL: a transaction that holds its row.

use std::time::Duration;

use tokio_postgres::types::Type;

use super::pool::{Lease, TO_ANSWER};
use super::{Postgres, schema};
use crate::slots::Held;
use crate::store::{Claim, Draft, Name, RunId, Update};
use crate::{Error, snapshot};

const SAVE: &str = "WITH added AS (
        INSERT INTO checkrein_lines (session, run, position, line) SELECT $1, * FROM unnest($4, $5, $6)
    )
    UPDATE checkrein_sessions SET run = $2, state = $3 WHERE name = $1";

pub(super) struct Locked<'p> {
    database: &'p Postgres,
    session: Name,
    lease: Lease<'p>,
    turn: Held<()>,
}

impl<'p> Locked<'p> {
    pub fn open(database: &'p Postgres, session: Name) -> Result<(Self, Update), Error> {
        let turn = database.queues.lock(session);
        let (lease, row) = database.lock(&database.pool.for_sessions, "checkrein_sessions", session)?;
        let saved = row.try_get("run").and_then(|number: i64| Ok((number.cast_unsigned(), row.try_get("state")?)));
        let (number, state) = saved.map_err(|error| database.refused(error))?;
        let record = match snapshot::decode(state) {
            Some((_, record, _)) => Some(record),
            None if number == 0 => None,
            None => Some(database.record(RunId { session, number }, &mut |_| {})?),
        };
        Ok((Self { database, session, lease, turn }, Update::of(number, record)))
    }
}

impl Claim for Locked<'_> {
    fn commit(self: Box<Self>, update: &mut Update) -> Result<(), Error> {
        if update.is_untouched() {
            self.abandon(update);
            return Ok(());
        }
        let has_begun = update.drafts.iter().any(Draft::is_new);
        let (mut runs, mut positions, mut lines) = (Vec::new(), Vec::new(), Vec::new());
        for draft in &mut update.drafts {
            let Some(line) = draft.take_line() else { continue };
            runs.push(draft.number.cast_signed());
            positions.push(draft.record.length.cast_signed());
            draft.record.length += line.len() as u64;
            lines.push(String::from_utf8_lossy(&line).into_owned());
        }
        let state = update.drafts.last().map(|last| snapshot::encode(last.number, &last.record, None));
        let Self { database, session, lease, turn } = *self;
        database.commit(
            &lease,
            SAVE,
            &[
                (&session.to_string(), Type::TEXT),
                (&update.last.cast_signed(), Type::INT8),
                (&state, Type::BYTEA),
                (&runs, Type::INT8_ARRAY),
                (&positions, Type::INT8_ARRAY),
                (&lines, Type::TEXT_ARRAY),
            ],
        )?;
        drop(turn);
        if has_begun {
            database.tidy_now_and_then(lease)
        } else {
            database.pool.give_back(lease)
        }
        Ok(())
    }

    fn abandon(self: Box<Self>, _update: &mut Update) {
        let pool = &self.database.pool;
        if pool.wait(TO_ANSWER, self.lease.client.batch_execute("ROLLBACK")).is_ok() {
            pool.give_back(self.lease);
        }
    }
}

impl Postgres {
    /// Tidies, unless some process did within the hour. The server finishes a long job without us.
    fn tidy_now_and_then(&self, lease: Lease) {
        let tidy = async {
            if lease.client.execute_typed(&schema::take_turn_to_tidy(), &[]).await? > 0 {
                lease.client.batch_execute(&schema::tidy()).await?;
            }
            Ok::<_, tokio_postgres::Error>(())
        };
        if self.pool.wait(Duration::from_secs(1), tidy).is_ok() {
            self.pool.give_back(lease);
        }
    }
}
