//! Delta Lake without the JVM: write, evolve and alter Delta tables by Delta Spark's rules.
