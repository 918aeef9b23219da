version: 1
accepted:
  - id: CVE-2021-23337
    package: lodash
    file: web/package-lock.json
    reason: Only our own templates are compiled.
    expires: 2027-03-31
  - {id: GO-2025-0001, reason: The fix is planned., expires: 2027/1/5}
