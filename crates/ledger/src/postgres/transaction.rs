//! One update of a session in PostgreSQL: a transaction that holds its row.

use std::time::Duration;

use tokio_postgres::types::Type;

use super::failure::Failure;
use super::pool::{Lease, TO_ANSWER};
use super::{Postgres, schema};
use crate::id::{Name, RunId};
use crate::slots::Held;
use crate::store::{PendingRun, Reader, Transaction, Update};
use crate::{Error, snapshot};

const SAVE: &str = "WITH added AS (
        INSERT INTO checkrein_lines (session, run, position, line) SELECT $1, * FROM unnest($4, $5, $6)
    )
    UPDATE checkrein_sessions SET run = $2, state = $3 WHERE name = $1";

struct Locked<'p> {
    database: &'p Postgres,
    session: Name,
    lease: Lease,
    turn: Held<()>,
}

pub(super) fn open(database: &Postgres, session: Name) -> Result<(Box<dyn Transaction + '_>, Update), Error> {
    let turn = database.queues.lock(session);
    let (lease, mut rows) = database.lock(&database.pool.for_sessions, "checkrein_sessions", &[session])?;
    let row = rows.pop().ok_or_else(|| database.refused(Failure::Other(format!("session {session} has no row"))))?;
    let number = database.column::<i64>(&row, "run")?.cast_unsigned();
    let record = match snapshot::decode(database.column(&row, "state")?) {
        Some((record, _)) => Some(record),
        None if number == 0 => None,
        None => Some(database.read(RunId { session, number }, &mut |_| {})?),
    };
    Ok((Box::new(Locked { database, session, lease, turn }), Update::of(number, record)))
}

impl Transaction for Locked<'_> {
    fn commit(self: Box<Self>, update: &mut Update) -> Result<(), Error> {
        if update.is_untouched() {
            self.abandon(update);
            return Ok(());
        }
        let has_begun = update.runs.iter().any(PendingRun::is_new);
        let (mut runs, mut positions, mut lines) = (Vec::new(), Vec::new(), Vec::new());
        for pending in &mut update.runs {
            let Some(line) = pending.take_line() else { continue };
            runs.push(pending.record.number.cast_signed());
            positions.push(pending.record.length.cast_signed());
            pending.record.length += line.len() as u64;
            lines.push(String::from_utf8_lossy(&line).into_owned());
        }
        let state = update.runs.last().map(|last| snapshot::encode(&last.record, None));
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
        if !has_begun || database.tidy_now_and_then(&lease).is_ok() {
            lease.give_back();
        }
        Ok(())
    }

    fn abandon(self: Box<Self>, _update: &mut Update) {
        if self.database.pool.wait(TO_ANSWER, self.lease.client.batch_execute("ROLLBACK")).is_ok() {
            self.lease.give_back();
        }
    }
}

impl Postgres {
    /// Tidies, unless some process did within the hour. The server finishes a long job without us.
    fn tidy_now_and_then(&self, lease: &Lease) -> Result<(), Failure> {
        let tidy = async {
            if lease.client.execute_typed(&schema::take_turn_to_tidy(), &[]).await? > 0 {
                lease.client.batch_execute(&schema::tidy()).await?;
            }
            Ok::<_, tokio_postgres::Error>(())
        };
        self.pool.wait(Duration::from_secs(1), tidy)
    }
}
