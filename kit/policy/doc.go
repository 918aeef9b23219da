// Package policy verifies an artifact that `offbook bless` wrote, and says what it grants.
//
//	granted, err := policy.Load(os.Getenv("POLICY_ARTIFACT"), os.Getenv("POLICY_SHA256"), policy.Expect{
//		Product: "shop", Version: version, Revision: revision,
//	})
//	if err != nil {
//		log.Print(err) // It says why nothing is granted.
//	}
//	if granted.Allows("refund-unattended") {
//		// …
//	}
//
// The digest is the root of trust, so it must reach the program by another way than
// the artifact does: whoever can replace both can grant anything. Never compute it
// from the artifact, or read it from a file beside the artifact.
//
// An artifact is JSON of at most 1 MiB. A key that is missing, unknown, repeated or in
// another letter case is refused, and so are null and text after the end.
package policy
