//! A user's own function in the registry.

use std::sync::Arc;

use siltstone::arrow::array::{AsArray, Int64Array};
use siltstone::arrow::datatypes::Int64Type;
use siltstone::{DataType, Function, Session, Signature};

use crate::rows;

fn of_a_number(name: &str, result: DataType) -> Signature {
    Function::named(name).takes([DataType::Long]).returns(result)
}

fn triple(signature: Signature) -> Function {
    signature.kernel(|arguments, _| {
        let tripled: Int64Array = arguments[0].as_primitive::<Int64Type>().unary(|number| number * 3);
        Ok(Arc::new(tripled))
    })
}

#[tokio::test]
async fn it_is_called_like_one_of_sparks() {
    let folder = tempfile::tempdir().unwrap();
    let builder = Session::builder().warehouse(folder.path().to_string_lossy());
    let builder = builder.function(triple(of_a_number("triple", DataType::Long)));
    let session = builder.function(triple(of_a_number("mistyped", DataType::Date))).build().unwrap();
    session.sql("CREATE TABLE t AS SELECT TRIPLE(n) AS n FROM VALUES (1), (2), (3) AS v(n)").await.unwrap();
    session.sql("DELETE FROM t WHERE triple(n) = 18").await.unwrap();
    assert_eq!(rows(session.table("t").await.unwrap()).await, ["3", "9"]);

    for (statement, class) in [
        ("SELECT triple(1, 2)", "WRONG_NUM_ARGS.WITHOUT_SUGGESTION"),
        ("SELECT triple(array(1))", "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE"),
        ("CREATE TABLE u AS SELECT mistyped(n) AS day FROM t", "SILTSTONE_INVALID_CALL"),
        // No other writer could check it.
        ("ALTER TABLE t ADD CONSTRAINT small CHECK (triple(n) < 99)", "UNRESOLVED_ROUTINE"),
    ] {
        assert_eq!(session.sql(statement).await.unwrap_err().class(), class, "{statement}");
    }
}

#[test]
fn it_cannot_take_the_name_of_another() {
    let refusal = Session::builder().function(triple(of_a_number("abs", DataType::Long))).build().unwrap_err();
    assert_eq!(refusal.class(), "ROUTINE_ALREADY_EXISTS");
}
