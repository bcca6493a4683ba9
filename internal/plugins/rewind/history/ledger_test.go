package history

import (
	"testing"

	"github.com/stretchr/testify/require"

	"archimedes/internal/sys/jsonx"
)

func FuzzALedgerIsRefusedOrKeepsItsPlans(f *testing.F) {
	f.Add(`{"at":"x","files":{"a":{"id":1,"left":{"kind":"file","hash":"1"},"base":{"kind":"absent"}}}}`)
	f.Add(`{"files":{"a":{"left":{"kind":"unknown"},"strayed":{"kind":"link","hash":"2","edit":3}}}}`)
	f.Add(`{"files":{"a":null}}`)
	f.Fuzz(func(t *testing.T, text string) {
		ledger, err := ParseLedger([]byte(text))
		if err != nil {
			return
		}
		pending, plan := ledger.Pending(), ledger.Plan(Route{})

		ledger.Follow(Route{To: ledger.At})
		stored, err := ParseLedger(jsonx.MustMarshal(ledger))

		require.NoError(t, err)
		require.Equal(t, pending, stored.Pending())
		require.Equal(t, plan, stored.Plan(Route{}))
	})
}
