// Package e2e tests the real binary against real servers on loopback.
package e2e
