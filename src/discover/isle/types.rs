//! Cranelift's types, and why a rule may not fit them.
