// The steps of tests/support/django_flow.py, for Playwright's own test runner.

const { test, expect } = require("playwright/test");

test.use({ launchOptions: { executablePath: process.env.CHROMIUM } });

test("products", async ({ page }) => {
  const named = (role, name, within = page) => within.getByRole(role, { name, exact: true });
  await page.goto(process.env.SHOP_URL);
  await named("textbox", "Username:").fill("ada");
  await page.getByLabel("Password:").fill(process.env.SHOP_PASSWORD);
  await page.getByLabel("Password:").press("Enter");
  await expect(page.getByText("Site administration")).toBeVisible();
  await named("link", "Products").click();
  await named("link", "Add product").last().click();
  await named("textbox", "Name:").fill("Bolt");
  await named("spinbutton", "Price:").fill("1.50");
  await named("combobox", "Kind:").selectOption("Tool");
  await named("checkbox", "In stock").check();
  await named("button", "Save").click();
  await expect(page.getByText("was added successfully")).toBeVisible();
  await named("link", "Tool").click();
  await expect(page.getByText("Washer")).toBeHidden();
  await named("link", "Bolt").click();
  await named("spinbutton", "Price:").fill("1.75");
  await named("button", "Save").click();
  await expect(page.getByText("was changed successfully")).toBeVisible();
  await named("link", "Bolt", page.getByRole("row", { name: "1.75" })).click();
  await named("link", "Delete").click();
  await named("button", "Yes, I’m sure").click();
  await expect(page.getByText("was deleted successfully")).toBeVisible();
});
