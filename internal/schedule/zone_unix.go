//go:build !windows

package schedule

func configuredZone() ZoneRules { return readZoneFile("/etc/localtime") }
