identifier: bank
group: bank
name: Bank details
version: 1.0.0
author: Tipeline
description: |
  Catches typing mistakes in account numbers (IBAN) before a payment goes out, and makes payment references
  (ISO 11649) that a bank can check in the same way.
