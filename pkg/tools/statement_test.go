package tools

import "testing"

func FuzzStatement(f *testing.F) {
	for _, query := range []string{"SELECT a::int FROM t WHERE b = :b -- ; :c", "SELECT ';', $x$;$x$, E'\\';' /* /* ; */ */;", "SELECT [;], `;`"} {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		for driver := range dialects {
			if s, err := parseStatement(query, driver); err != nil || s.verb == "" {
				continue
			}
			if _, err := parseStatement(query+"\n; DELETE FROM t", driver); err == nil {
				t.Errorf("%s takes a second statement after %q", driver, query)
			}
		}
	})
}
