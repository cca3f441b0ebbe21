package index

// heirOf tests whether the row named heir is a verdict that replaces that of a case, in the chain of the row named cases.
func heirOf(id string) string {
	return `heir.supersedes != '' AND heir.supersedes = ` + id + ` AND heir.playbook = cases.playbook AND heir.namespace = cases.namespace AND heir.status = 'decided'`
}

// isReplaced tests whether a later verdict has replaced a row's. Its subquery runs once a statement, and reads only successors.
var isReplaced = `(cases.key IN (SELECT key FROM retired UNION ALL SELECT cases.key
	FROM cases AS heir INDEXED BY cases_by_forerunner CROSS JOIN cases INDEXED BY cases_by_id WHERE ` + heirOf("cases.case_id") + `))`

// rowColumns is what scanRow reads. The last two are whether a successor was erased, and the id at the end of the row's chain.
// The depth has a bound because early releases stored any supersedes, even one that makes a loop.
var rowColumns = `summary, coalesce(metadata, 'null'), cases.key IN (SELECT key FROM retired), (
	WITH RECURSIVE chain (case_id, depth) AS (
		SELECT cases.case_id, 0 UNION ALL
		SELECT heir.case_id, depth + 1 FROM chain CROSS JOIN cases AS heir INDEXED BY cases_by_forerunner WHERE depth < 1000 AND ` + heirOf("chain.case_id") + `
	) SELECT iif(depth > 0, case_id, '') FROM chain ORDER BY depth DESC LIMIT 1)`
