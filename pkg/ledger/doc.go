// Package ledger holds what Gavel stores and publishes: a case, the turns taken
// on it, the ledger that passes from role to role, and the result.
//
// It does no I/O and imports no other Gavel package.
package ledger
