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

// shareChainsTeam gives all the cases in the chain of a key, and their children, the team of the latest that is not cancelled.
// For a row that is marked as erased, the chain is what came before it. A case with no chain costs two look-ups.
const shareChainsTeam = `
WITH RECURSIVE kin (playbook, namespace, case_id, supersedes, status, team) AS (
	SELECT c.playbook, c.namespace, c.case_id, c.supersedes, c.status, c.summary ->> 'team' FROM cases AS own CROSS JOIN cases AS c INDEXED BY cases_by_id
	WHERE own.key = ? AND c.case_id = iif(own.status = 'erased', own.supersedes, own.case_id) AND c.playbook = own.playbook AND c.namespace = own.namespace
		AND (own.supersedes != '' OR EXISTS (SELECT 1 FROM cases AS heir INDEXED BY cases_by_forerunner WHERE heir.supersedes != '' AND heir.supersedes = own.case_id))
	UNION
	SELECT c.playbook, c.namespace, c.case_id, c.supersedes, c.status, c.summary ->> 'team' FROM kin CROSS JOIN cases AS c INDEXED BY cases_by_id
	WHERE c.case_id = kin.supersedes AND c.playbook = kin.playbook AND c.namespace = kin.namespace AND c.status != 'erased'
	UNION
	SELECT c.playbook, c.namespace, c.case_id, c.supersedes, c.status, c.summary ->> 'team' FROM kin CROSS JOIN cases AS c INDEXED BY cases_by_forerunner
	WHERE c.supersedes != '' AND c.supersedes = kin.case_id AND c.playbook = kin.playbook AND c.namespace = kin.namespace AND c.status != 'erased'
)
UPDATE cases SET team = (
	SELECT coalesce(team, '') FROM kin ORDER BY status = 'cancelled', case_id IN (SELECT supersedes FROM kin WHERE status != 'cancelled') LIMIT 1
) WHERE id IN (
	SELECT c.id FROM kin CROSS JOIN cases AS c INDEXED BY cases_by_id
	WHERE c.case_id = kin.case_id AND c.playbook = kin.playbook AND instr(c.namespace || '/', kin.namespace || '/') = 1
)`
