//! A governor for AI agents: budgets, stuck detection and a hand-back.
