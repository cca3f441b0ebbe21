package cli

import (
	"strings"
	"testing"

	"github.com/gavel/gavel/internal/dev/testbed"
)

func TestADryRunStoresNothingAndListFindsWhatIsThenStored(t *testing.T) {
	d := newDesk(t)
	sheet := d.write("claims.csv", "ID,Order ID,Note\nr-1,A-7,late\nr-2,,\n,A-9,\n")
	d.gavel("submit", sheet, "--playbook", d.book, "--dry-run").exits(1).
		prints("r-1  would be queued\n", "r-2  would be queued, and then be blocked: order_id", "rejected").
		says(`Column "Order ID" is read as facts.order_id: A-7`, "metadata.note", "2 would be queued (1 of them then blocked), 0 already stored, 1 rejected")
	d.wantNoDataDirectory()

	d.decide(sheet).exits(1)
	mended := d.write("mended.csv", "ID,Order ID,Note\nr-1,A-7,late\nr-2,A-8,\n")
	d.gavel("submit", mended, "--dry-run").exits(0).prints("r-1  already stored: decided", "r-2  would amend the blocked case\n")
	d.gavel("list", "--status", "needs_info", "--count", "--json").exits(0).prints(`{"total":1}`)
	d.gavel("list", "--fact", "Order ID=a-7", "--id-contains", "R-").exits(0).prints("r-1").omits("r-2")
	d.gavel("list", "--fact", "order_id").exits(2).says("--fact takes KEY=VALUE")

	reading := d.write("reading.yaml", strings.Replace(testbed.Playbook, "name: kettle", "name: reading", 1)+"extract: {fields: [order_id]}\n")
	d.gavel("submit", d.write("mail.csv", "id,evidence.mail\nm-1,My order is A-1.\n"), "--playbook", reading, "--dry-run").exits(0).
		prints("m-1  would be queued, for a model to look for order_id\n")
	d.gavel("submit", mended, "--playbook", "reading", "--dry-run").exits(2)
}
