//! What the earlier statements of a script mean for the later ones.

use siltstone::Plan;

#[derive(Default)]
pub struct Script {
    pub has_printed: bool,
    /// The definitions that were only planned, such as `CREATE TABLE on t`.
    undone: Vec<String>,
}

impl Script {
    /// The help for an error that may only come from what a dry run has left undone.
    pub fn help(&self, class: &str, usual: Option<&str>) -> Option<String> {
        if self.undone.is_empty() || class.starts_with("PARSE_") {
            return None;
        }
        let usual = usual.map(|usual| format!(". If that is not the cause: {usual}")).unwrap_or_default();
        let undone = self.undone.join(", ");
        Some(format!("the dry run did not carry out {undone}, so this statement does not see the result{usual}"))
    }

    /// Takes note of a statement's plan, and gives a refusal that help.
    pub fn follow(&mut self, mut plan: Plan) -> Plan {
        if let Some(refusal) = &mut plan.refusal {
            refusal.help = self.help(&refusal.class, refusal.help.as_deref()).or(refusal.help.take());
        } else if plan.operation.starts_with("CREATE") || !plan.changes.is_empty() {
            self.undone.push(format!("{} on {}", plan.operation, plan.table));
        }
        plan
    }
}
