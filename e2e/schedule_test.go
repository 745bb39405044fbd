package e2e

import "testing"

func TestACronJobOfTheFirstReleaseKeepsItsMeaning(t *testing.T) {
	t.Parallel()
	o := newOutbox(t)
	o.run("job", "add", "odd", "--cron", "0 0 */2 1 mon", "--", "true")
	o.try("job", "list").want(t, 0, "0 0 */2 1 mon")

	o.query("UPDATE jobs SET cron = '0 0 */2 1 mon' RETURNING name") // as that release stored it
	o.try("job", "list").want(t, 0, "0 0 1-31/2 1 mon")
	o.run("job", "edit", "odd", "--timeout", "1h")
	o.try("job", "list").want(t, 0, "0 0 1-31/2 1 mon")
}
