package enrich

// Hidden is what a transcript prints in place of a secret.
const Hidden = "[REDACTED_SECRET]"

// Key describes a call by its content. Calls pair only within their kind.
type Key struct {
	Kind string
	// Text is what must be equal on both sides. In a printed one, [Hidden]
	// stands for any run of characters without white space.
	Text string
	// Masked is a recorded Text as the transcript is expected to print it, if
	// that would hide something.
	Masked string

	// Status and Output only tell calls with one Text apart.
	Status, Output string
	// Unfinished is set on a printed call that never ended. It gets what the others leave.
	Unfinished bool
}
