package gateway

// Home returns the provider's own address for a built-in upstream, or "".
func Home(upstream string) string {
	for _, p := range providers {
		if p.name == upstream && p.home != "" {
			return "https://" + p.home
		}
	}
	return ""
}

// PathOf returns the gateway's path that stands for address, which is an upstream's.
func PathOf(upstream, address string) string {
	parsed, _ := parseUpstream(address) // One that is no URL has no version.
	return "/" + upstream + parsed.version
}
