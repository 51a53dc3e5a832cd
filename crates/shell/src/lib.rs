//! What a shell line would run, read and write.
