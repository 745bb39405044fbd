package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/outbox/outbox/internal/testserver"
)

const bulkLines = 1600

func (o *outbox) writeBulk(url string) string {
	line := fmt.Sprintf(`{"url":%q,"method":"POST","body":"x"}`+"\n", url)
	return o.write("many.jsonl", strings.Repeat(line, bulkLines))
}

// killInBulk kills a command in the transaction that follows the first one to leave its bulk in a state.
// A trigger keeps that transaction from ending, so the moment does not depend on timing.
func (o *outbox) killInBulk(state string, args ...string) {
	o.t.Helper()
	reached := "EXISTS (SELECT 1 FROM bulks WHERE " + state + ")"
	o.query(`CREATE TRIGGER stall BEFORE INSERT ON bulks WHEN ` + reached + ` BEGIN
		SELECT count(*) FROM (WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless) SELECT n FROM endless);
		END; SELECT 1`)
	command := o.start(args...)
	eventually(o.t, "a bulk with "+state, func() bool { return o.query("SELECT "+reached) == "1" })
	command.kill()
	o.query("DROP TRIGGER stall; SELECT 1")
}

func (o *outbox) wantNoBulk() {
	o.t.Helper()
	const left = "SELECT (SELECT count(*) FROM bulks) + (SELECT count(*) FROM staged) + (SELECT count(*) FROM picked)"
	wantEqual(o.t, "what bulks have left", o.query(left), "0")
}

func TestAnImportThatIsKilledQueuesAllOrNone(t *testing.T) {
	t.Parallel()
	o := newOutbox(t)
	o.run("hold")
	file := o.writeBulk(testserver.New(t).URL)
	o.killInBulk("total > 0", "import", file)
	wantEqual(t, "the items after a kill while reading", o.status().Waiting, 0)
	o.wantNoBulk()

	o.killInBulk("done > 0", "import", file)
	wantEqual(t, "the items that the import itself queued", o.query("SELECT count(*) FROM items"), "500")
	wantEqual(t, "the items after a kill while queueing", o.status().Waiting, bulkLines)
	wantEqual(t, "their rows", o.query("SELECT count(*) FROM items"), fmt.Sprint(bulkLines))
	o.wantNoBulk()
}

func TestAnEditOrCancelThatIsKilledLetsNothingGoAsItWas(t *testing.T) {
	t.Parallel()
	o, server := newOutbox(t), testserver.New(t)
	o.run("import", o.writeBulk(server.URL))
	o.killInBulk("done > 0", "edit", "--state", "pending", "-H", "X-Version: 2")
	o.try("flush")
	counts := o.status().Counts
	if counts["done"] == 0 || counts["failed"] == 0 || counts["done"]+counts["failed"] != bulkLines {
		t.Fatalf("the counts are %v", counts)
	}
	o.try("status").want(t, 0, "An edit was cut short")
	for _, r := range server.Requests() {
		wantEqual(t, "the header", r.Header.Get("X-Version"), "2")
	}

	o.killInBulk("done > 0", "cancel", "--state", "failed")
	wantEqual(t, "the cancelled", o.status().Counts["cancelled"], counts["failed"])
	o.wantNoBulk()
}
